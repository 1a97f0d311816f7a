/** What any part of the page can ask the page to do. */
export interface ServiceActions {
  add(): void;
  show(name: string): void;
  edit(name: string): void;
  remove(name: string): void;
  checkEnvironment(): void;
}
