/** What the backend knows of nd4j-api's insides: its version, its private fields, and which of its classes is calling. */
package rs.nd4j.compat;
