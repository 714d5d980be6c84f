// Sends a card's form, and shows the page afresh or the reason why it was refused.
addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const gone = () => new Response("Not saved: the console has closed. Open it again with `pairlab review`.", { status: 503 });
  const reply = await fetch(event.target.action, request).catch(gone);
  if (reply.ok) return location.reload();
  const refusal = document.getElementById("refusal");
  refusal.textContent = await reply.text();
  refusal.hidden = false;
  event.target.before(refusal);
});

// A table that no page asks for news closes. Without a table there is no news, and this stops.
const attend = () => fetch("/news").then((reply) => reply.ok && setTimeout(attend, 1000), () => {});
attend();
