import * as RadixSwitch from "@radix-ui/react-switch";
import { useId, type ComponentProps, type ReactNode } from "react";

interface Labelled {
  label: string;
  help?: ReactNode;
}

/** Text that is a name or a command: the system must not correct it. */
export const verbatim = { spellCheck: false, autoCorrect: "off", autoCapitalize: "off", autoComplete: "off" } as const;

function Field({ label, help, children }: Labelled & { children(ids: { id: string; "aria-describedby"?: string }): ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": help ? `${id}-help` : undefined })}
      {help && (
        <p id={`${id}-help`} className="help">
          {help}
        </p>
      )}
    </div>
  );
}

interface Valued {
  value: string;
  onValue(value: string): void;
}

export function TextField({ label, help, onValue, ...rest }: Labelled & Valued & ComponentProps<"input">) {
  return (
    <Field label={label} help={help}>
      {(ids) => <input {...ids} {...verbatim} onChange={(event) => onValue(event.target.value)} {...rest} />}
    </Field>
  );
}

export function TextArea({ label, help, onValue, ...rest }: Labelled & Valued & ComponentProps<"textarea">) {
  return (
    <Field label={label} help={help}>
      {(ids) => <textarea {...ids} {...verbatim} onChange={(event) => onValue(event.target.value)} {...rest} />}
    </Field>
  );
}

/** A reference to a saved secret shows as saved, and stays unless something is typed over it. */
export function secretProps(value: string): ComponentProps<"input"> & { value: string } {
  if (/^\$\{secret:[^}]*\}$/.test(value)) return { type: "password", value: "", placeholder: "Saved. Type to replace it." };
  return { type: value.startsWith("${") ? "text" : "password", value };
}

export function Select({
  label,
  help,
  value,
  onValue,
  options,
  required,
}: Labelled & Valued & { options: [value: string, label: string][]; required?: boolean }) {
  return (
    <Field label={label} help={help}>
      {(ids) => (
        <select {...ids} value={value} required={required} onChange={(event) => onValue(event.target.value)}>
          {options.map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface SwitchProps {
  label: string;
  checked: boolean;
  onChecked(checked: boolean): void;
}

export function Switch({ label, checked, onChecked }: SwitchProps) {
  return (
    <RadixSwitch.Root className="switch" aria-label={label} checked={checked} onCheckedChange={onChecked}>
      <RadixSwitch.Thumb className="switch-thumb" />
    </RadixSwitch.Root>
  );
}

export function SwitchField({ help, ...rest }: SwitchProps & Labelled) {
  return (
    <div className="switch-field">
      <div>
        <span>{rest.label}</span>
        {help && <p className="help">{help}</p>}
      </div>
      <Switch {...rest} />
    </div>
  );
}

export function Segments({
  label,
  value,
  onValue,
  options,
}: { label: string; options: [value: string, label: string][] } & Valued) {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {options.map(([option, text]) => (
        <label key={option} className={option === value ? "chosen" : ""}>
          <input type="radio" name={name} checked={option === value} onChange={() => onValue(option)} />
          {text}
        </label>
      ))}
    </div>
  );
}

export function SearchInput({ label, onValue, ...rest }: { label: string } & Valued & ComponentProps<"input">) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      {...verbatim}
      onChange={(event) => onValue(event.target.value)}
      {...rest}
    />
  );
}
