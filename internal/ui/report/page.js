"use strict";
const main = document.querySelector("main");
const offline = document.getElementById("offline");
const replies = document.getElementById("replies");
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
const timeout = () => AbortSignal.timeout(20000);

// Changes only what differs, so that focus, typing, scrolling and open items stay.
function morph(old, fresh) {
  if (!old.attributes) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.open) fresh.open = true;
  if (old.inert) fresh.inert = true;
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of fresh.attributes) old.setAttribute(name, value);
  morphChildren(old, fresh);
}

// A node with an id stays that node, so no button or box ever passes to another item.
function morphChildren(old, fresh) {
  const want = [...fresh.childNodes], ids = new Set(want.map(node => node.id)), kept = new Map();
  for (const node of [...old.children]) {
    if (node.id && ids.has(node.id)) kept.set(node.id, node);
    else if (node.id) node.remove();
  }
  let at = old.firstChild;
  const drop = () => {
    const gone = at;
    at = at.nextSibling;
    gone.remove();
  };
  for (const node of want) {
    const same = node.id ? kept.get(node.id) : at && !at.id && at.nodeName === node.nodeName && at;
    while (same && at !== same && !at.id) drop();
    if (same && same === at) at = at.nextSibling;
    else old.insertBefore(same || node, at);
    if (same) morph(same, node);
  }
  while (at) drop();
}

// Warns that the page may be out of date.
function cutOff(why) {
  shown = {};
  offline.textContent = `Cut off: ${why}. This is the run as it last stood.`;
  const headline = document.getElementById("headline");
  headline.className = "pill bad";
  headline.textContent = "✗ Cut off";
  document.title = "✗ Cut off · ralph";
}

let shown = {}, loading = Promise.resolve();

async function load() {
  const query = "?" + new URLSearchParams([...main.querySelectorAll("details[open]")].map(item => ["open", item.id]));
  try {
    const reply = await fetch(query, {signal: timeout(), headers: query === shown.query ? {"If-None-Match": shown.version} : {}});
    if (reply.status === 304) return;
    if (!reply.ok) return cutOff((await reply.text()).trim());
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    shown = {query, version: reply.headers.get("ETag")};
    offline.textContent = "";
    document.title = page.title;
    morph(main, page.querySelector("main"));
  } catch {
    cutOff("ralph serve is not answering");
  }
}

// One request at a time. None is held open, as all tabs share six connections.
const refresh = () => loading = loading.then(load);

// Polls less often when the page is slow to load, as that of a long run is.
async function follow() {
  for (;;) {
    const began = performance.now();
    await refresh();
    await sleep((document.hidden ? 5000 : 500) + Math.min(2 * (performance.now() - began), 5000));
  }
}

// Sends a request, and polls for its result.
async function ask(verb, body) {
  try {
    let reply = await fetch("do/" + verb, {method: "POST", body, signal: timeout()});
    while (reply.status === 202) {
      await sleep(1000);
      reply = await fetch(reply.headers.get("Location"), {signal: timeout()});
    }
    return {ok: reply.ok, words: (await reply.text()).trim()};
  } catch {
    return {ok: false, words: "ralph serve is not answering: `ralph status` says whether this was done."};
  }
}

// Locks the form until the page shows the result. Its text stays if the request failed.
async function send(form, button) {
  const what = [button.textContent, form.dataset.about].filter(Boolean).join(" · ");
  const body = new URLSearchParams({subject: form.dataset.subject ?? "", text: form.elements.text?.value ?? ""});
  const line = replies.appendChild(document.createElement("p"));
  line.textContent = what + "…";
  document.activeElement?.blur();
  form.inert = true;
  const {ok, words} = await ask(button.value, body);
  await refresh();
  if (ok) form.reset();
  form.inert = false;
  replies.querySelector(".done")?.remove();
  line.className = ok ? "done" : "failed";
  line.textContent = what + "\n" + words;
  replies.append(line);
  if (ok) setTimeout(() => line.remove(), 10000);
}

main.addEventListener("submit", event => {
  event.preventDefault();
  if (!event.target.inert) send(event.target, event.submitter);
});
main.addEventListener("keydown", ({target, key, ctrlKey, metaKey}) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit(target.form.querySelector("button"));
});
main.addEventListener("click", event => {
  // By a double click's second half, another item's button may have moved here.
  if (event.target.matches("button") && event.detail > 1) event.preventDefault();
  const link = event.target.closest("a[href^='#item-']");
  if (link) main.querySelector(link.getAttribute("href")).open = true;
});
main.addEventListener("toggle", ({target}) => target.open && refresh(), true);
replies.addEventListener("click", ({target}) => target.matches(".done, .failed") && getSelection().isCollapsed && target.remove());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
follow();
