import { Select, TextArea, TextField } from "./Fields";

interface Property {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  enumNames?: string[];
  oneOf?: { const?: unknown; title?: string }[];
  items?: Property;
  anyOf?: { const?: unknown; title?: string }[];
  minimum?: number;
  maximum?: number;
}

interface Schema {
  properties?: Record<string, Property | null>;
  required?: string[];
}

/** What has been typed, by property. A choice is held as its JSON. */
export type Entries = Record<string, string>;

function propertiesOf(schema: unknown): [string, Property][] {
  return Object.entries((schema as Schema | undefined)?.properties ?? {}).map(([name, property]) => [name, property ?? {}]);
}

function typeOf(property: Property): string | undefined {
  return [property.type].flat().find((type) => type !== "null");
}

function choicesOf(property: Property): [string, string][] {
  if (typeOf(property) === "boolean")
    return [
      ["true", "Yes"],
      ["false", "No"],
    ];
  if (Array.isArray(property.enum))
    return property.enum.map((value, i) => [JSON.stringify(value), String(property.enumNames?.[i] ?? value)]);
  const options = property.oneOf ?? property.anyOf;
  if (!Array.isArray(options) || !options.every((option) => option?.const !== undefined)) return [];
  return options.map((option) => [JSON.stringify(option.const), String(option.title ?? option.const)]);
}

function isPlainText(property: Property): boolean {
  return typeOf(property) === "string" && choicesOf(property).length === 0;
}

export function defaultEntries(schema: unknown): Entries {
  const given = propertiesOf(schema).filter(([, property]) => property.default !== undefined && property.default !== null);
  return Object.fromEntries(
    given.map(([name, property]) => [name, isPlainText(property) ? String(property.default) : JSON.stringify(property.default)]),
  );
}

/** The values to send. Text that is not JSON goes as text, and Go says if the schema wants otherwise. */
export function valuesOf(schema: unknown, entries: Entries): Record<string, unknown> {
  const parse = (text: string): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  };
  const filled = propertiesOf(schema).filter(([name]) => entries[name]);
  return Object.fromEntries(
    filled.map(([name, property]) => [name, isPlainText(property) ? entries[name] : parse(entries[name] ?? "")]),
  );
}

export function SchemaForm({
  schema,
  entries,
  onEntries,
}: {
  schema: unknown;
  entries: Entries;
  onEntries(entries: Entries): void;
}) {
  const needed = (schema as Schema | undefined)?.required;
  const isRequired = (name: string) => Array.isArray(needed) && needed.includes(name);
  const properties = propertiesOf(schema).sort(([a], [b]) => Number(isRequired(b)) - Number(isRequired(a)));
  return properties.map(([name, property]) => {
    const type = typeOf(property);
    const choices = choicesOf(property);
    const field = {
      label: String(property.title ?? name) + (isRequired(name) ? "" : " (optional)"),
      help: property.description && String(property.description),
      required: isRequired(name),
      value: entries[name] ?? "",
      onValue: (value: string) => onEntries({ ...entries, [name]: value }),
    };
    if (choices.length > 0) return <Select key={name} {...field} options={[["", "Choose…"], ...choices]} />;
    if (type === "array" && property.items && choicesOf(property.items).length > 0)
      return <Ticks key={name} {...field} choices={choicesOf(property.items)} />;
    if (type === "string") return <TextField key={name} {...field} />;
    if (type === "number" || type === "integer") {
      return (
        <TextField
          key={name}
          {...field}
          type="number"
          step={type === "number" ? "any" : 1}
          min={property.minimum}
          max={property.maximum}
        />
      );
    }
    return <TextArea key={name} {...field} className="mono" rows={2} placeholder={type === "array" ? '["a", "b"]' : "JSON"} />;
  });
}

function Ticks({
  label,
  value,
  onValue,
  choices,
}: {
  label: string;
  value: string;
  onValue(value: string): void;
  choices: [string, string][];
}) {
  const ticked = [JSON.parse(value || "[]") as unknown].flat().map((each) => JSON.stringify(each));
  const toggle = (choice: string) => (ticked.includes(choice) ? ticked.filter((each) => each !== choice) : [...ticked, choice]);
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="row wrap">
        {choices.map(([choice, text]) => (
          <label key={choice} className="tick">
            <input type="checkbox" checked={ticked.includes(choice)} onChange={() => onValue(`[${toggle(choice).join(",")}]`)} />{" "}
            {text}
          </label>
        ))}
      </div>
    </fieldset>
  );
}
