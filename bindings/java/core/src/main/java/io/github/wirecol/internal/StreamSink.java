package io.github.wirecol.internal;

import java.io.IOException;
import java.io.OutputStream;

/** The Java end of a wirecol_sink. An exception cannot pass through Go, so it waits here until the call returns. */
final class StreamSink {
    /** The size of the shim's sink_context. */
    static final int CONTEXT_SIZE = 16;

    private static final int CHUNK = 256 << 10;

    private final OutputStream out;
    private byte[] chunk = new byte[0];
    private Throwable thrown;

    StreamSink(OutputStream out) {
        this.out = out;
    }

    /** The shim calls this. */
    boolean write(long data, long size) {
        try {
            if (chunk.length < Math.min(size, CHUNK)) {
                chunk = new byte[(int) Math.min(2 * size, CHUNK)];
            }
            for (long done = 0; done < size; done += chunk.length) {
                int count = (int) Math.min(size - done, chunk.length);
                Memory.copy(data + done, chunk, count);
                out.write(chunk, 0, count);
            }
            return true;
        } catch (Throwable t) {
            thrown = t;
            return false;
        }
    }

    /** Throws what the stream threw during the last call, if anything. */
    void rethrow() throws IOException {
        Throwable t = thrown;
        thrown = null;
        if (t instanceof RuntimeException unchecked) {
            throw unchecked;
        } else if (t instanceof Error error) {
            throw error;
        } else if (t != null) {
            throw t instanceof IOException io ? io : new IOException(t);
        }
    }
}
