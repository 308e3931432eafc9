// Draws the page that the address names.
"use strict";

async function pageAt(place) {
  const site = await load("index");
  if (place.bank) return bankPage(site, place);
  if (!place.run) return runsPage(site);
  return place.problem ? episodePage(site, place) : runPage(site, place);
}

async function show() {
  const [main, asked] = [document.querySelector("main"), location.hash];
  main.ariaBusy = "true";
  const { trail, body } = await pageAt(here()).catch((error) => ({ trail: [], body: h("p.notice", error.message) }));
  if (location.hash !== asked) return;
  const crumbs = trail.map(([text, place]) => link("a", place, text));
  document.querySelector("nav").replaceChildren(link("a.brand", {}, "musexp"), link("a", {}, "Runs"), ...crumbs);
  document.title = [...trail.map(([text]) => text).reverse(), "musexp"].join(" · ");
  main.replaceChildren(h("div", body));
  main.ariaBusy = "false";
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (rel && !modified && !event.target.matches("input, select")) document.querySelector(`a[rel=${rel}]`)?.click();
});
show();
