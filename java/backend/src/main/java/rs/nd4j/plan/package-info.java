/** Runs a SameDiff graph as one call of a compiled plan, where nobody could tell; see docs/plans.md. */
package rs.nd4j.plan;
