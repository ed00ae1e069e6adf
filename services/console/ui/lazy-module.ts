import { type Outcome, useLoad } from "./use-action.ts";

/** Gives a hook for a large module that only some screens need. Once loaded, it is there from the first render. */
export function lazyModule<Module>(load: () => Promise<Module>): () => Outcome<Module> {
  let loaded: Module | undefined;
  return function useModule() {
    const outcome = useLoad(async () => (loaded ??= await load()), []);
    return loaded ? { isBusy: false, value: loaded } : outcome;
  };
}
