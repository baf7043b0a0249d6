// The files of this folder run on the shop's page. The server joins them into the body of one function of `config`.
const script = document.currentScript;
const site = new URL(script.src).origin;
if (window.Chatsite || ![site, ...config.origins].includes(location.origin)) return;
