"use strict";
const main = document.querySelector("main");
const toast = document.getElementById("toast");
let loading = false, stale = false, toastTimer;

function say(words) {
  clearTimeout(toastTimer);
  toast.textContent = words;
  toastTimer = setTimeout(() => toast.textContent = "", 6000);
}

// Changes only what differs, so that focus, typing, scrolling and open items stay.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (!old.attributes) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.open) fresh.open = true;
  if (old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const {name, value} of fresh.attributes) old.setAttribute(name, value);
  const have = [...old.childNodes], want = [...fresh.childNodes];
  have.slice(want.length).forEach(node => node.remove());
  want.forEach((node, i) => i < have.length ? morph(have[i], node) : old.append(node));
}

// One request at a time, with a rest after it that grows with the run.
async function refresh() {
  stale = true;
  if (loading) return;
  loading = true;
  while (stale) {
    stale = false;
    const began = performance.now();
    try {
      const open = [...main.querySelectorAll("details[open]")].map(item => ["open", item.id]);
      const reply = await fetch("?" + new URLSearchParams(open));
      if (!reply.ok) throw new Error(await reply.text());
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      document.title = page.title;
      morph(main, page.querySelector("main"));
    } catch (error) {
      say("This page is out of date: " + error.message);
    }
    await new Promise(rested => setTimeout(rested, 200 + 2 * (performance.now() - began)));
  }
  loading = false;
}

async function ask(button, body) {
  try {
    const reply = await fetch("do/" + button.dataset.do, {method: "POST", body});
    say(reply.ok ? button.dataset.said : await reply.text());
    refresh();
    return reply.ok;
  } catch {
    say("ralph serve is not answering.");
    return false;
  }
}

main.addEventListener("click", ({target, detail}) => {
  // By a double click's second half, another item's button may have moved here.
  if (target.matches("button[type=button]") && detail < 2) ask(target, target.value);
  const link = target.closest("a[href^='#item-']");
  if (link) main.querySelector(link.getAttribute("href")).open = true;
});
main.addEventListener("submit", async event => {
  event.preventDefault();
  const form = event.target;
  if (await ask(form.querySelector("button"), form.elements.note.value)) form.reset();
});
main.addEventListener("toggle", ({target}) => target.open && refresh(), true);

const changes = new EventSource("changes");
changes.onmessage = () => document.hidden || refresh();
changes.onerror = refresh;
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(() => main.matches(".running") && !document.hidden && refresh(), 5000);
