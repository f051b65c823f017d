/**
 * SameDiff's gradients. {@link rs.nd4j.mend.gradient.Backpropagation} walks a graph backwards, and each op has a short
 * rule in the file of its family; see docs/gradients.md.
 */
package rs.nd4j.mend.gradient;
