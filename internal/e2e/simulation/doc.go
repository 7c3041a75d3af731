// Package simulation holds Hop to its promises in worlds that fail all the time. Each follows from a seed.
//
// Actors play short stories side by side. A story races requests for one link or user, and checks the answers against a plain
// model. Every visit is checked at the end, in the totals, the teams' figures, the feed and the webhooks.
package simulation
