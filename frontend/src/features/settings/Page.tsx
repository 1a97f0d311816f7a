import type { ReactNode } from "react";

interface Headed {
  title: string;
  help?: ReactNode;
  actions?: ReactNode;
}

export function PageHead({ title, help, actions }: Headed) {
  return (
    <div className="page-head">
      <div className="grow">
        <h1>{title}</h1>
        {help && <p className="help">{help}</p>}
      </div>
      {actions}
    </div>
  );
}

export function Group({ title, help, actions, children }: Headed & { children: ReactNode }) {
  return (
    <section className="group" aria-label={title}>
      <div className="group-head">
        <div className="grow">
          <h2>{title}</h2>
          {help && <p className="help">{help}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function ListRow({ title, help, children }: { title: ReactNode; help?: ReactNode; children?: ReactNode }) {
  return (
    <div className="list-row">
      <div className="grow">
        <strong className="literal">{title}</strong>
        {help && <p className="help">{help}</p>}
      </div>
      {children}
    </div>
  );
}
