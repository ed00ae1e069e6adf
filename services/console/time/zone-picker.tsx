import type { VNode } from "preact";
import { useId, useMemo, useRef, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { BROWSER_ZONE, chooseZone, followsBrowser, zone } from "./zone.ts";
import { listZones, searchZones } from "./zone-search.ts";

export function ZonePicker(): VNode {
  const id = useId();
  const popover = useRef<HTMLFormElement>(null);
  const [typed, setTyped] = useState("");
  // Looking up 400 offsets takes a moment, which the first screen should not wait for.
  const [wasOpened, setWasOpened] = useState(false);
  const zones = useMemo(() => (wasOpened ? listZones(Date.now()) : []), [wasOpened]);
  const found = searchZones(zones, typed, Date.now());

  function choose(name: string | null): void {
    popover.current?.hidePopover();
    chooseZone(name);
  }

  function prepare(): void {
    setTyped("");
    setWasOpened(true);
  }

  function moveFocus(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [...(popover.current?.querySelectorAll<HTMLElement>("input, button") ?? [])];
    stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
  }

  return (
    <>
      <button type="button" class="button quiet zone" popovertarget={id} onClick={prepare} title="Time zone">
        <Icon name="globe" /> <span>{zone.value.split("/").at(-1)?.replaceAll("_", " ")}</span>
      </button>
      <form
        id={id}
        ref={popover}
        popover="auto"
        class="zone-picker"
        aria-label="Time zone"
        onKeyDown={moveFocus}
        onSubmit={(event) => {
          event.preventDefault();
          if (typed.trim() && found[0]) choose(found[0].name);
        }}
      >
        <input
          type="text"
          autofocus
          autocomplete="off"
          spellcheck={false}
          aria-label="Search the time zones"
          placeholder="A city, a region or an offset"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <div class="presets">
          {!typed.trim() && (
            <Button quiet pressed={followsBrowser.value} onClick={() => choose(null)}>
              <span>As the browser</span> <small>{BROWSER_ZONE}</small>
            </Button>
          )}
          {found.map(({ name, offset }) => (
            <Button
              key={name}
              quiet
              pressed={!followsBrowser.value && name === zone.value}
              onClick={() => choose(name)}
            >
              <span>{name.replaceAll("_", " ")}</span> <small>{offset}</small>
            </Button>
          ))}
          {wasOpened && found.length === 0 && <small role="status">No zone matches. Try a large city nearby.</small>}
        </div>
      </form>
    </>
  );
}
