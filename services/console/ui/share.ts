import { toast } from "./toast.tsx";

export function download(fileName: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function copyAddress(): Promise<void> {
  return copy(location.href, "Link", "The link is in the address bar.");
}

/** `otherwise` tells the user another way. */
export async function copy(text: string, noun: string, otherwise: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${noun} copied`);
  } catch {
    toast(`The browser keeps the clipboard closed. ${otherwise}`);
  }
}
