// Every sentence that the scripts write.
export const strings = {
  you: "You said:",
  assistant: "The assistant said:",
  working: "Working on it",
  retry: "Try again",
  stopped: "You stopped this answer.",
  cutShort: "This answer reached its length limit.",
  unconfirmed: "This answer may be incomplete.",
  failed: "The assistant couldn't finish this answer.",
  interrupted: "The connection was lost before the answer was complete.",
  offline: "The message couldn't be sent. Check your connection.",
  loadFailed: "This conversation couldn't be loaded.",
  signedOut: "You have been signed out. Sign in again to go on.",
  stillAnswering: "This answer is still being written.",
  tooLong: (over) => `Your message is too long by ${over} ${over === 1 ? "character" : "characters"}.`,
  figures: (first, total, usage) =>
    `First token ${first} ms · total ${total} ms · ${usage.inputTokens} tokens in, ${usage.outputTokens} out`,
};
