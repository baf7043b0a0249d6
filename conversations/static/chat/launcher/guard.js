// The files of this folder run on every page of the shop, so together they must stay under 5 KB when minified.
// The server joins them into the body of one function of `tenant`, `origins`, `labels`, `down`, `close` and `styles`.
// All that only an open chat needs is in ../panel, which is loaded later.
const { src, dataset } = document.currentScript;
const site = new URL(src).origin;
if (window.Chatsite || ![site, ...origins].includes(location.origin)) return;
