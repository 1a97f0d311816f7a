import { useState } from "react";
import { call } from "../../api/bridge";
import { useAction } from "../../api/hooks";
import type { console } from "../../api/types";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { secretProps, Select, SwitchField, TextField } from "../../ui/Fields";
import { Failure } from "../../ui/Notice";

export function EmbeddedDialog({ service, onClose }: { service: console.Service; onClose(): void }) {
  const [changed, setChanged] = useState<Record<string, string>>({});
  const action = useAction();
  return (
    <Dialog
      title={`Settings of ${service.name}`}
      onClose={onClose}
      onSubmit={() => action.run(() => call("saveEmbedded", service.name, changed).then(onClose))}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={action.busy}>
            Save
          </Button>
        </>
      }
    >
      {service.fields?.map(({ key, label, help, envVar, secret, choices, switch: isSwitch }, i) => {
        const value = changed[key] ?? service.values?.[key] ?? "";
        const onValue = (next: string) => setChanged({ ...changed, [key]: next });
        if (isSwitch)
          return (
            <SwitchField key={key} label={label} help={help} checked={value === "true"} onChecked={(on) => onValue(String(on))} />
          );
        if (choices)
          return (
            <Select
              key={key}
              label={label}
              help={help}
              value={value}
              onValue={onValue}
              options={[["", "Automatic"], ...choices.map((choice): [string, string] => [choice, choice])]}
            />
          );
        return (
          <TextField
            key={key}
            label={label}
            help={help}
            placeholder={envVar && `Or set ${envVar}`}
            data-first={i === 0 || undefined}
            {...(secret ? secretProps(value) : { value })}
            onValue={onValue}
          />
        );
      })}
      <Failure error={action.error} />
    </Dialog>
  );
}
