/**
 * The C interface, in Java. Nothing here depends on Arrow Java, so the Flink module works beside any version of it, or
 * none. This package is not a public interface: it changes without notice.
 */
package io.github.wirecol.internal;
