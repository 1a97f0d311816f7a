// Runs in the page, where alone it can be known what is visible. It never reads what was typed into a field.
(() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const isButton = (element) => element.matches("button, [role=button], input[type=submit], input[type=button]");
  const words = (element) => {
    const own = element.matches("input, textarea, select")
      ? (isButton(element) && element.value) || element.labels?.[0]?.innerText || element.placeholder
      : element.innerText;
    return (own || element.getAttribute("aria-label") || "").replace(/\s+/g, " ").trim().slice(0, 300);
  };
  const texts = (elements, most) => [...new Set(elements.slice(0, 500).map(words))].filter(Boolean).slice(0, most);
  const href = (element) => (typeof element.href === "string" ? element.href.slice(0, 400) : "");
  const controls = shown("a[href], button, [role=button], input, textarea, select");
  const text = (document.body?.innerText ?? "").slice(0, 2_000_000);
  const paragraphs = texts(shown("p, blockquote, pre"), 8);
  return {
    text,
    height: document.documentElement?.scrollHeight ?? 0,
    state: {
      title: document.title,
      url: location.href,
      headings: texts(shown("h1, h2, h3"), 12),
      textSnippets: paragraphs.length ? paragraphs : text.split("\n").filter((line) => line.trim()).slice(0, 8),
      links: controls.filter(href).slice(0, 20).map((link) => ({ text: words(link), href: href(link) })),
      buttons: texts(controls.filter(isButton), 20),
      elements: controls.slice(0, 40).map((element, i) => ({
        ref: `e${i + 1}`,
        role: isButton(element) ? "button" : element.matches("a") ? "link" : "input",
        text: words(element),
        href: href(element),
        name: element.getAttribute("name") ?? "",
      })),
    },
  };
})();
