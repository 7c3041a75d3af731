// Package generated tests a TypeScript client that is generated from the OpenAPI document.
package generated
