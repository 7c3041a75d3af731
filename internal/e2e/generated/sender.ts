// The job of a sender of text messages, with a client that is generated from Hop's OpenAPI document.
import createClient from "openapi-fetch";
import type { components, paths } from "./hop.js";

declare const process: { env: Record<string, string | undefined> };

type Click = components["schemas"]["Click"];

const hop = createClient<paths>({ baseUrl: process.env.HOP_URL, headers: { Authorization: `Bearer ${process.env.HOP_KEY}` } });

function answerOf<Data>({ data, error }: { data?: Data; error?: { detail: string } }): Data {
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

async function createLinks(customers: string[]): Promise<void> {
  for (let start = 0; start < customers.length; start += 100) {
    const links = customers.slice(start, start + 100).map((externalId) => ({ url: "https://shop.example/spring", tags: ["spring"], externalId }));
    const header = { "Idempotency-Key": `spring-${start}` };
    const { results } = answerOf(await hop.POST("/api/batch", { params: { header }, body: { links } }));
    for (const result of results) if (result.error) throw new Error(result.error.detail);
  }
}

async function shortLinksOf(externalId: string): Promise<string[]> {
  const { links } = answerOf(await hop.GET("/links", { params: { query: { externalId } } }));
  return links.map((link) => link.shortUrl);
}

async function readClicks(): Promise<Click[]> {
  const clicks: Click[] = [];
  for (let after: string | undefined, more = true; more; ) {
    const page = answerOf(await hop.GET("/api/clicks", { params: { query: { after } } }));
    clicks.push(...page.clicks);
    ({ next: after, more } = page);
  }
  return clicks;
}

async function erase(externalId: string): Promise<number> {
  let erased = 0;
  for (let cursor = "", more = true; more; ) {
    const step = answerOf(await hop.POST("/api/bulk", { body: { select: { externalId }, erase: true, cursor } }));
    erased += step.links.filter((result) => !result.error).length;
    ({ next: cursor, more } = step);
  }
  return erased;
}

const whoOpened = async (): Promise<string> => (await readClicks()).map((click) => click.externalId).sort().join(" ");

await createLinks(Array.from({ length: 250 }, (_, i) => `customer-${i}`));
for (const customer of ["customer-7", "customer-249"]) {
  const [shortUrl] = await shortLinksOf(customer);
  await fetch(shortUrl, { redirect: "manual" });
}
while ((await readClicks()).length < 2) await new Promise((resolve) => setTimeout(resolve, 200));
console.log("opened:", await whoOpened());
console.log("erased:", await erase("customer-7"));
console.log("opened:", await whoOpened());
console.log("links left:", (await shortLinksOf("customer-7")).length);
