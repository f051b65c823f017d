package rs.nd4j.memory;

import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.abstracts.DummyWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.memory.enums.DebugMode;
import org.nd4j.linalg.api.memory.provider.BasicWorkspaceManager;

/** Makes each thread's workspaces. */
public final class RustWorkspaceManager extends BasicWorkspaceManager {
    /** Every allocation in a workspace reads this, and the inherited field takes a lock. */
    private volatile DebugMode mode = DebugMode.DISABLED;

    @Override
    public DebugMode getDebugMode() {
        return mode;
    }

    @Override
    public void setDebugMode(DebugMode newMode) {
        mode = newMode == null ? DebugMode.DISABLED : newMode;
    }

    @Override
    public MemoryWorkspace createNewWorkspace() {
        return createNewWorkspace(defaultConfiguration);
    }

    @Override
    public MemoryWorkspace createNewWorkspace(WorkspaceConfiguration configuration) {
        return createNewWorkspace(configuration, MemoryWorkspace.DEFAULT_ID);
    }

    @Override
    public MemoryWorkspace createNewWorkspace(WorkspaceConfiguration configuration, String id) {
        return createNewWorkspace(configuration, id, 0);
    }

    @Override
    public MemoryWorkspace createNewWorkspace(WorkspaceConfiguration configuration, String id, Integer deviceId) {
        MemoryWorkspace workspace = mode == DebugMode.BYPASS_EVERYTHING
                ? new DummyWorkspace()
                : new RustWorkspace(configuration, id, deviceId);
        setWorkspaceForCurrentThread(workspace, id);
        return workspace;
    }

    @Override
    public MemoryWorkspace getWorkspaceForCurrentThread(WorkspaceConfiguration configuration, String id) {
        ensureThreadExistense();
        MemoryWorkspace existing = backingMap.get().get(id);
        return existing != null ? existing : createNewWorkspace(configuration, id);
    }

    /** A workspace's blocks are freed when they are collected, so the workspace needs no tracking. */
    @Override
    protected void pickReference(MemoryWorkspace workspace) {}
}
