const domNode = document.getElementById("browser");
// Left on, the validator would send the document's address to another site.
SwaggerUIBundle({ domNode, url: domNode.dataset.url, validatorUrl: null, deepLinking: true });
