/**
 * Helpers for Deeplearning4j's layers. Only {@link rs.nd4j.layers.Helpers} can be loaded without Deeplearning4j.
 */
package rs.nd4j.layers;
