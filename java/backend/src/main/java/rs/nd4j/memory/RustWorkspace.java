package rs.nd4j.memory;

import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.AllocationsTracker;
import org.nd4j.linalg.api.memory.Deallocator;
import org.nd4j.linalg.api.memory.abstracts.Nd4jWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.AllocationKind;
import org.nd4j.linalg.api.memory.enums.LocationPolicy;
import org.nd4j.linalg.api.memory.enums.MemoryKind;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.memory.pointers.PointersPair;
import org.nd4j.linalg.exception.ND4JIllegalStateException;
import org.nd4j.linalg.profiler.OpProfiler;
import org.nd4j.linalg.profiler.ProfilerConfig;
import rs.nd4j.ffi.Natives;
import rs.nd4j.ffi.RawMemory;

/**
 * Supplies and frees the memory that {@link Nd4jWorkspace} shares out by its policies. It has no fields with
 * initialisers, because the inherited constructor calls {@link #init}.
 */
public final class RustWorkspace extends Nd4jWorkspace {
    /** For how many steps of a circular workspace an allocation that did not fit stays in use. */
    private static final int PINNED_STEPS = 2;

    /** From this many bytes on, the C library's wider stores repay the call. */
    private static final int LONG_FILL = 4096;

    RustWorkspace(WorkspaceConfiguration configuration, String id, int deviceId) {
        super(configuration, id);
        this.deviceId = deviceId;
    }

    /** Whether arrays must be kept from leaving their workspaces' scopes, as they are by default. */
    public static boolean areScopesChecked() {
        ProfilerConfig config = OpProfiler.getInstance().getConfig();
        return config != null && config.isCheckWorkspaces();
    }

    Region take(long bytes, DataType type, boolean zeroed) {
        PagedPointer pointer;
        long allocatedBefore = cycleAllocations.get();
        try {
            // The inherited zeroing goes through JNI.
            pointer = alloc(bytes, MemoryKind.HOST, type, false);
        } catch (OutOfMemoryError tooLarge) {
            // Otherwise the workspace would learn this size, and fail on every later cycle.
            cycleAllocations.set(allocatedBefore);
            throw tooLarge;
        }
        boolean spilled = pointer.getOriginalPointer() != null;
        Region region =
                Region.within(blockOf(spilled ? pointer : workspace.getHostPointer()), pointer.address(), bytes);
        if (!region.enter()) {
            throw new ND4JIllegalStateException("Workspace [" + id + "] was destroyed during an allocation");
        }
        if (zeroed && bytes >= LONG_FILL) {
            Natives.zero(region.address(), Chunks.roundUp(bytes));
        } else if (zeroed) {
            RawMemory.zero(region.address(), Chunks.roundUp(bytes));
        }
        return region;
    }

    /** Refuses access to the elements of an array whose scope has ended. Circular workspaces have no scopes. */
    void checkAccess(long generation, boolean madeInScope) {
        boolean ended = generation != getGenerationId() || madeInScope && !isScopeActive();
        if (ended && workspaceType != Type.CIRCULAR && areScopesChecked()) {
            throw new ND4JIllegalStateException("The array uses a leaked workspace pointer: the scope of workspace ["
                    + id + "] in which it was made has ended. Call detach() or leverage() inside the scope.");
        }
    }

    @Override
    protected void init() {
        super.init();
        if (workspaceConfiguration.getPolicyLocation() == LocationPolicy.MMAP) {
            long bytes = tempFile.length();
            setMemory(Block.map(tempFile.getAbsolutePath(), bytes), bytes);
            currentSize.set(Math.min(currentSize.get(), bytes));
        } else if (currentSize.get() > 0) {
            long bytes = RustBuffer.byteCount(currentSize.get(), 1) + SAFETY_OFFSET;
            Runnable untrack = () -> AllocationsTracker.getInstance().markReleased(AllocationKind.WORKSPACE, 0, bytes);
            // Should the allocation fail, later arrays spill instead of using memory that is not there.
            long size = currentSize.getAndSet(0);
            setMemory(Block.allocate(bytes, true, untrack), bytes);
            AllocationsTracker.getInstance().markAllocated(AllocationKind.WORKSPACE, 0, bytes);
            currentSize.set(size);
            isInit.set(true);
        }
    }

    @Override
    public synchronized void destroyWorkspace(boolean extended) {
        currentSize.set(0);
        reset();
        if (extended) {
            clearExternalAllocations();
        }
        clearPinnedAllocations(extended);
        discard(workspace);
        workspace.setHostPointer(null);
    }

    @Override
    protected void clearExternalAllocations() {
        for (PointersPair spill : externalAllocations) {
            discard(spill);
        }
        externalAllocations.clear();
        externalCount.set(0);
        spilledAllocationsSize.set(0);
    }

    @Override
    protected void clearPinnedAllocations(boolean extended) {
        for (PointersPair oldest = pinnedAllocations.peek(); oldest != null; oldest = pinnedAllocations.peek()) {
            if (!extended && oldest.getAllocationCycle() + PINNED_STEPS >= stepsCount.get()) {
                return;
            }
            discard(pinnedAllocations.remove());
            pinnedCount.decrementAndGet();
            pinnedAllocationsSize.addAndGet(-oldest.getRequiredMemory());
        }
    }

    /** There is no state beyond the inherited offsets. */
    @Override
    protected void resetWorkspace() {}

    @Override
    public long getPrimaryOffset() {
        return getHostOffset();
    }

    // ND4J's deallocator service asks for the next three. The collector frees our blocks without it.

    @Override
    public String getUniqueId() {
        return guid;
    }

    @Override
    public Deallocator deallocator() {
        return () -> {};
    }

    @Override
    public int targetDevice() {
        return 0;
    }

    private void setMemory(Block block, long bytes) {
        workspace.setHostPointer(new PagedPointer(new Pointers.ToBlock(block, bytes)));
    }

    /** Arrays of a circular workspace may be in use at any time, so its memory stays for as long as they do. */
    private void discard(PointersPair memory) {
        if (memory.getHostPointer() != null && workspaceType != Type.CIRCULAR) {
            blockOf(memory.getHostPointer()).retire();
        }
    }

    private static Block blockOf(PagedPointer pointer) {
        return ((Pointers.ToBlock) pointer.getOriginalPointer()).block;
    }
}
