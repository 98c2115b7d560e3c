// The service worker of a static site, which keeps it for use offline. evo/viewer/site.py puts VERSION above.

const HOME = registration.scope;
const CACHE = `evo ${HOME} ${VERSION}`;

async function keepAll() {
  const list = await (await fetch("files.json", { cache: "no-cache" })).json();
  const cache = await caches.open(CACHE);
  await cache.addAll(list["evo site"].map((name) => new Request(name, { cache: "no-cache" })));
  await skipWaiting();
}

async function dropEarlier() {
  const names = (await caches.keys()).filter((name) => name.startsWith(`evo ${HOME} `) && name !== CACHE);
  await Promise.all(names.map((name) => caches.delete(name)));
  await clients.claim();
}

/** The host comes first, so that a new version shows at once. A file of data never changes. */
async function answer(request) {
  const address = request.url.replace(/[?#].*/s, "").replace(/\/$/, "/index.html");
  const kept = () => caches.match(address, { cacheName: CACHE, ignoreVary: true });
  if (address.startsWith(`${HOME}data/`)) return (await kept()) ?? fetch(request);
  return fetch(request, { cache: "no-cache" }).catch(async () => (await kept()) ?? Response.error());
}

addEventListener("install", (event) => event.waitUntil(keepAll()));
addEventListener("activate", (event) => event.waitUntil(dropEarlier()));
addEventListener("fetch", (event) => event.request.method === "GET" && event.respondWith(answer(event.request)));
