import { useState } from "react";
import { useQuery } from "../../api/hooks";
import type { chat } from "../../api/types";
import { act, toast } from "../../state/app";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { SearchInput } from "../../ui/Fields";
import { Failure, Loading } from "../../ui/Notice";

export function StoredImage({ file }: { file: Pick<chat.File, "uri" | "name"> }) {
  const { data, error } = useQuery("storedImage", [file.uri]);
  if (error) return <span className="chip">This image is no longer stored.</span>;
  return data ? <img className="stored-image" src={data} alt={file.name ?? "An image from a tool"} /> : null;
}

export async function saveStored(uri: string): Promise<void> {
  const path = await act("saveStored", uri);
  if (path) toast({ text: `Saved to ${path}` });
}

/** The whole of a result that the model saw a preview of. */
export function StoredDialog({ uri, onClose }: { uri: string; onClose(): void }) {
  const [offsets, setOffsets] = useState([0]);
  const [query, setQuery] = useState("");
  const { data: page, error } = useQuery("readStored", [uri, query, offsets.at(-1) ?? 0], { delay: query ? 200 : 0 });
  return (
    <Dialog
      title="Whole result"
      wide
      onClose={onClose}
      footer={
        <>
          <Button disabled={offsets.length === 1 || query !== ""} onClick={() => setOffsets(offsets.slice(0, -1))}>
            Previous page
          </Button>
          <Button disabled={!page?.next} onClick={() => setOffsets([...offsets, page?.next ?? 0])}>
            Next page
          </Button>
          <span className="help grow">{page && `${page.bytes.toLocaleString("en")} bytes`}</span>
          <Button variant="primary" onClick={() => void saveStored(uri)}>
            Save…
          </Button>
        </>
      }
    >
      <SearchInput
        label="Search the result"
        placeholder="Search the whole result"
        data-first

        value={query}
        onValue={setQuery}
      />
      <Failure error={error} />
      {page ? (
        <pre className="box tall" tabIndex={0} role="group" aria-label="Result">
          {page.text}
        </pre>
      ) : (
        !error && <Loading>Reading…</Loading>
      )}
    </Dialog>
  );
}
