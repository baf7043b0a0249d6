// Tabs tell each other that a conversation has changed, so the server need not announce every turn.
let channel;
try {
  channel = new BroadcastChannel("chatsite");
} catch {
  // A frame whose storage is blocked has no channel. It catches up when it is next looked at.
}

export const tellOtherTabs = () => channel?.postMessage("changed");

export function onPossibleChange(look) {
  channel?.addEventListener("message", look);
  addEventListener("online", look);
  document.addEventListener("visibilitychange", () => document.hidden || look());
}
