/** A mistake in how Sluice was set up. The message is for the operator and needs no stack trace. */
export class ConfigError extends Error {}

/** A mistake that shows only when a setting is put to use, by code that does not know where it was given. */
export class SettingError extends ConfigError {
  /** Such as `tls.key_file`. */
  readonly setting: string;

  constructor(setting: string, message: string) {
    super(message);
    this.setting = setting;
  }
}
