import { Plus, X } from "lucide-react";
import { useQuery } from "../../api/hooks";
import type { console } from "../../api/types";
import { Button, IconButton } from "../../ui/Button";
import { secretProps, verbatim } from "../../ui/Fields";

function Pair({
  noun,
  pair,
  onPair,
  onRemove,
}: {
  noun: string;
  pair: console.Pair;
  onPair(pair: console.Pair): void;
  onRemove(): void;
}) {
  // A secret's name gives it away before anything has been typed.
  const { data: secret = true } = useQuery("looksSecret", [pair.name, pair.value || "x"]);
  const shown = secret || pair.value.startsWith("${secret:") ? secretProps(pair.value) : { value: pair.value };
  return (
    <div className="pairs">
      <input
        className="mono"
        aria-label={`${noun} name`}
        placeholder="Name"
        autoFocus={!pair.name}
        {...verbatim}
        value={pair.name}
        onChange={(event) => onPair({ ...pair, name: event.target.value })}
      />
      <input
        className="mono"
        aria-label={`${noun} value`}
        placeholder="Value"
        {...verbatim}
        {...shown}
        onChange={(event) => onPair({ ...pair, value: event.target.value })}
      />
      <IconButton label={`Remove ${pair.name || noun}`} icon={X} onClick={onRemove} />
    </div>
  );
}

export function Pairs({
  title,
  noun,
  pairs,
  onPairs,
}: {
  title: string;
  noun: string;
  pairs: console.Pair[];
  onPairs(pairs: console.Pair[]): void;
}) {
  return (
    <fieldset className="field">
      <legend>{title}</legend>
      {pairs.map((pair, i) => (
        <Pair
          key={i}
          noun={noun}
          pair={pair}
          onPair={(changed) => onPairs(pairs.map((each, at) => (at === i ? changed : each)))}
          onRemove={() => onPairs(pairs.filter((_, at) => at !== i))}
        />
      ))}
      {pairs.length > 0 && <p className="help">Values that look secret are masked, and go to the keychain.</p>}
      <Button variant="quiet" icon={Plus} onClick={() => onPairs([...pairs, { name: "", value: "" }])}>
        Add {noun.toLowerCase()}
      </Button>
    </fieldset>
  );
}
