import * as Dropdown from "@radix-ui/react-dropdown-menu";
import * as RadixPopover from "@radix-ui/react-popover";
import { Check, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export function Menu({ trigger, children, align = "end" }: { trigger: ReactNode; children: ReactNode; align?: "start" | "end" }) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>{trigger}</Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className="floating menu" align={align} sideOffset={6} collisionPadding={8}>
          {children}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

interface MenuItemProps {
  children: ReactNode;
  icon?: LucideIcon;
  help?: string;
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
  onSelect(): void;
}

export function MenuItem({ children, icon: Icon, help, checked, danger, disabled, onSelect }: MenuItemProps) {
  return (
    <Dropdown.Item className={danger ? "menu-item danger" : "menu-item"} disabled={disabled} onSelect={onSelect}>
      {Icon && <Icon aria-hidden />}
      <span className="grow">
        {children}
        {help && <small>{help}</small>}
      </span>
      {checked && <Check aria-label="chosen" />}
    </Dropdown.Item>
  );
}

interface PopoverProps {
  label: string;
  trigger: ReactNode;
  children: ReactNode;
  align?: "start" | "end";
  open?: boolean;
  onOpenChange?(open: boolean): void;
}

export function Popover({ label, trigger, children, align = "start", ...state }: PopoverProps) {
  return (
    <RadixPopover.Root {...state}>
      <RadixPopover.Trigger asChild>{trigger}</RadixPopover.Trigger>
      <RadixPopover.Portal>
        <RadixPopover.Content
          className="floating popover"
          aria-label={label}
          side="top"
          align={align}
          sideOffset={8}
          collisionPadding={8}
        >
          {children}
        </RadixPopover.Content>
      </RadixPopover.Portal>
    </RadixPopover.Root>
  );
}
