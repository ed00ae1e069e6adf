import { SluiceError } from "../../contract/errors.ts";

/** Too much of a dataset is left after pruning. */
export class DiscoveryLimitError extends SluiceError {
  constructor(finding: string, setting: "max_listed_objects" | "max_discovered_files") {
    const remedy = `Filter on a partition column, narrow [resource], or raise the server setting [limits.${setting}]`;
    super("illegal_argument_exception", `${finding}. ${remedy}`);
  }
}

/** Keys that come along with the wanted ones in a deep listing are not counted, up to this many. */
const KEYS_FETCHED_IN_PASSING = 100_000;

/** Counts the keys that one search visits, whether they match or not, and whether or not they were cached. */
export class KeyCount {
  readonly #resource: string;
  readonly #limit: number;
  #visited = 0;
  #fetched = 0;

  constructor(resource: string, limit: number) {
    this.#resource = resource;
    this.#limit = limit;
  }

  get visited(): number {
    return this.#visited;
  }

  visit(keys: number): void {
    this.#visited += keys;
    this.#check(this.#visited);
  }

  /** Ends a listing that is bound to pass the limit without waiting for it to finish. */
  fetch(keys: number, inOneFolder: number): void {
    this.#fetched += keys;
    this.#check(Math.max(inOneFolder, (this.#fetched - KEYS_FETCHED_IN_PASSING) / 2));
  }

  #check(keys: number): void {
    if (keys <= this.#limit) return;
    throw new DiscoveryLimitError(
      `Listing [${this.#resource}] visits more than [${this.#limit}] objects`,
      "max_listed_objects",
    );
  }
}
