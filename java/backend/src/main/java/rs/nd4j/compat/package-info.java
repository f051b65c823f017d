/** What the backend knows of nd4j-api's insides: its version, its private fields, and which class is calling. */
package rs.nd4j.compat;
