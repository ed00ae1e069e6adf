/** A mistake in how Sluice was set up. The message is for the operator and needs no stack trace. */
export class ConfigError extends Error {}
