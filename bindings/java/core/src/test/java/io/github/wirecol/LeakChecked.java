package io.github.wirecol;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;

/** Gives a test an allocator, and checks afterwards that neither it nor the library holds anything. */
abstract class LeakChecked {
    final BufferAllocator allocator = new RootAllocator();

    @AfterEach
    void nothingIsHeld() {
        assertThat(allocator.getAllocatedMemory()).as("Arrow's allocator").isZero();
        assertThat(Wirecol.allocatedBytes()).as("the library").isZero();
        allocator.close();
    }
}
