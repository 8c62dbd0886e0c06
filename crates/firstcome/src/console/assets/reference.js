// Starts Swagger UI on the page at /docs.

/** @type {(options: object) => void} */
const swaggerUi = Reflect.get(window, "SwaggerUIBundle");

swaggerUi({ url: "openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
