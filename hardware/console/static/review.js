// Sends a card's form, and shows the page afresh or the reason why it was refused.
addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
  const reply = await fetch(event.target.action, { method: "POST", headers: { "content-type": "application/json" }, body });
  if (reply.ok) return location.reload();
  const refusal = document.getElementById("refusal");
  refusal.textContent = await reply.text();
  refusal.hidden = false;
  event.target.before(refusal);
});
