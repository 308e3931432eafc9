// The entries of a bank, or of several: a run's advice may come from any of its banks.
"use strict";

const SOURCES_SHOWN = 3;

async function bankPage(site, place) {
  const banks = place.bank.split(",").map((id) => find(site.banks, id, "bank"));
  const entries = (await Promise.all(banks.map((bank) => load(`bank-${bank.number}`)))).flat();
  const kinds = [...new Set(entries.map((entry) => entry.kind))];
  const reach = entries.reduce((most, entry) => Math.max(most, Math.abs(entry.utility)), 0);
  const measured = entries.some((entry) => entry.utility !== null);

  const draw = (now) => {
    const found = matching(entries, now.q, wordsOf);
    const ofKind = (kind) => found.filter((entry) => !kind || entry.kind === kind);
    const options = ["", ...(kinds.length > 1 ? kinds : [])].map((kind) => [kind, kind || "All", ofKind(kind).length]);
    const list = (some) => h("div.card", some.map((each) => entryItem(each, reach)));
    return [tabs("kind", options, now.kind ?? ""), paged(ordered(ofKind(now.kind), now.order), now, list)];
  };
  const [search, results] = searchable("Search text, sources and notes", draw);
  const orders = [["", "as learned"], ["best", "highest utility first"], ["worst", "lowest utility first"]];
  const name = `Bank of ${[...new Set(banks.map((bank) => bank.method))].join(" and ")}`;
  const body = [
    h("h1", name),
    banks.map(({ id, size, sources }) =>
      h("p.lead", `${id} · ${plural(size, "entry", "entries")} from ${plural(sources, "problem")}`),
    ),
    h("div.controls", search, measured && choice("Order", "order", orders, place.order ?? "")),
    results,
  ];
  return { trail: [[name, { bank: place.bank }]], body };
}

function wordsOf({ id, kind, label, text, sources, notes }) {
  return [id, kind, label, text, sources, notes.map(([, value]) => value)];
}

/** Entries without a utility come last in either order. */
function ordered(entries, order) {
  if (order !== "best" && order !== "worst") return entries;
  const sign = order === "best" ? -1 : 1;
  return [...entries].sort((a, b) => (a.utility === null) - (b.utility === null) || sign * (a.utility - b.utility));
}

function entryItem(entry, reach) {
  const origin = [entry.label, sourcesText(entry.sources, SOURCES_SHOWN)].filter(Boolean).join(" · ");
  const everySource = entry.sources.length > SOURCES_SHOWN ? [["sources", entry.sources.join(", ")]] : [];
  return h(
    "article.entry",
    h(
      "div",
      h("div.about", h("span.chip", entry.kind), h("small", origin)),
      h("p.text", entry.text),
      h("details", h("summary", "Notes"), pairs([["id", entry.id], ...entry.notes, ...everySource])),
    ),
    entry.utility !== null && utility(entry, reach),
  );
}

/** A bar from the middle, to the scale of the bank's largest utility. */
function utility({ utility: value, standardError }, reach) {
  const bar = h(value < 0 ? "span.bad" : "span.good");
  const width = reach && (50 * Math.abs(value)) / reach;
  Object.assign(bar.style, { width: `${width}%`, left: `${value < 0 ? 50 - width : 50}%` });
  const error = typeof standardError === "number" ? `utility, s.e. ${standardError.toFixed(3)}` : "utility";
  const signed = (value < 0 ? "−" : "+") + Math.abs(value).toFixed(3);
  return h("div.utility", h("b", signed), h("div.bar", bar), h("small", error));
}
