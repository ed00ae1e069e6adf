import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button.tsx";
import { Problem } from "./states.tsx";
import { useAction } from "./use-action.ts";

interface Props {
  readonly title: string;
  readonly wide?: boolean;
  readonly onClose: () => void;
  /** The dialog closes when this succeeds, and shows the reason when it fails. */
  readonly submit?: { readonly label: string; readonly action: () => unknown };
  readonly buttons?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Dialog({ title, wide, onClose, submit, buttons, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // Closing it natively gives the focus back to whatever opened it.
  const close = (): void => dialog.current?.close();
  const submission = useAction(async () => {
    await submit?.action();
    close();
  });
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>(".dialog-body :is(input, select, textarea):enabled")?.focus();
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submission.start();
        }}
      >
        <header>
          <h2 id={titleId}>{title}</h2>
          <Button quiet icon="close" label="Close" onClick={close} />
        </header>
        <div class="dialog-body">{children}</div>
        {submission.error && <Problem error={submission.error} />}
        {submit && (
          <footer>
            {buttons}
            <span class="spacer" />
            <Button onClick={close}>Cancel</Button>
            <Button primary submit disabled={submission.isBusy}>
              {submit.label}
            </Button>
          </footer>
        )}
      </form>
    </dialog>
  );
}
