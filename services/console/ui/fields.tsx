import type { VNode } from "preact";
import { useId } from "preact/hooks";

interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly hint?: string;
  readonly disabled?: boolean;
}

interface TextProps extends FieldProps {
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly secret?: boolean;
  /** The id of a `datalist`. */
  readonly list?: string;
  /** Makes it a box for code. */
  readonly lines?: number;
}

function Labelled({ label, hint, control }: { label: string; hint?: string; control: (ids: object) => VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({ label, hint, onChange, secret, lines, ...rest }: TextProps): VNode {
  const shared = {
    ...rest,
    spellcheck: false,
    onInput: (event: Event) => onChange((event.currentTarget as HTMLInputElement).value),
  };
  const control = (ids: object): VNode => {
    if (lines) return <textarea rows={lines} {...ids} {...shared} />;
    return secret ? (
      <input type="password" autocomplete="new-password" {...ids} {...shared} />
    ) : (
      <input type="text" autocomplete="off" {...ids} {...shared} />
    );
  };
  return <Labelled label={label} hint={hint} control={control} />;
}

type Options = readonly (readonly [value: string, label: string])[];

export function SelectField({
  label,
  hint,
  onChange,
  options,
  ...rest
}: FieldProps & { readonly options: Options }): VNode {
  const control = (ids: object): VNode => (
    <select {...ids} {...rest} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return <Labelled label={label} hint={hint} control={control} />;
}

export function CheckField(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
      {props.label}
    </label>
  );
}

/** Narrows a list as the user types. */
export function SearchBox(props: {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (value: string) => void;
}): VNode {
  const { label, placeholder = label, value, onChange } = props;
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}
