import { signal } from "@preact/signals";
import type { VNode } from "preact";

const message = signal("");
let timer: number | undefined;

export function toast(text: string): void {
  message.value = text;
  clearTimeout(timer);
  timer = setTimeout(() => {
    message.value = "";
  }, 4000);
}

export function Toast(): VNode {
  return (
    <div class="toast" role="status">
      {message.value}
    </div>
  );
}
