import { Spinner } from "../../ui/Button";
import { Fold } from "../../ui/Fold";
import { Markdown } from "../../ui/markdown/Markdown";

export function Reasoning({ text, active }: { text: string; active?: boolean }) {
  return (
    <Fold
      label={
        active ? (
          <>
            Reasoning… <Spinner />
          </>
        ) : (
          "Reasoning"
        )
      }
    >
      <Markdown text={text} />
    </Fold>
  );
}
