/** One query from the command line, wherever it runs. */
export interface Question {
  readonly text: string;
  readonly explain: boolean;
  readonly signal: AbortSignal;
  /** The reply can be read only until this returns. */
  onReply(reply: Reply): Promise<void>;
}

export interface Reply {
  /** The body that the API gives. */
  readonly json: AsyncIterable<string | Uint8Array>;
  readonly warnings: readonly string[];
}
