/** What shows the backend at work: the table of op times, the flight recorder's events and the MXBean. */
package rs.nd4j.inspect;
