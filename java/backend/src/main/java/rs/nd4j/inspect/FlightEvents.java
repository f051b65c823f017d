package rs.nd4j.inspect;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.FlightRecorderListener;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import jdk.jfr.Timespan;
import rs.nd4j.compat.Undeployment;
import rs.nd4j.ffi.OpCall;
import rs.nd4j.memory.NativeMemory;

/** Emits the flight recorder's events, and observes ops only while a recording runs. */
final class FlightEvents implements FlightRecorderListener, OpCall.Observer {
    /** Loaded now, as our class loader may be closed by the time that someone starts the recorder. */
    private static final List<Class<? extends Event>> EVENTS =
            List.of(OpEvent.class, StepEvent.class, MemoryEvent.class);

    /** The recorder's own threshold cannot apply to a step, which has ended when we hear of it. */
    private static final long SHORTEST_STEP_NANOS = 100_000;

    private static boolean listening;

    /** The ids of the running recordings. */
    private final Set<Long> running = new HashSet<>();

    private FlightEvents() {}

    /** Does not start the recorder. */
    static synchronized void listen() {
        if (!listening) {
            listening = true;
            FlightEvents listener = new FlightEvents();
            FlightRecorder.addListener(listener);
            Undeployment.whenClosed(() -> FlightRecorder.removeListener(listener));
        }
    }

    @Override
    public void recorderInitialized(FlightRecorder recorder) {
        EVENTS.forEach(FlightRecorder::register);
        Runnable hook = FlightEvents::emitMemory;
        FlightRecorder.addPeriodicEvent(MemoryEvent.class, hook);
        Undeployment.whenClosed(() -> FlightRecorder.removePeriodicEvent(hook));
        recorder.getRecordings().forEach(this::recordingStateChanged);
    }

    @Override
    public void recordingStateChanged(Recording recording) {
        // Outside our lock: this takes the recorder's, which some callers already hold.
        boolean isRunning = recording.getState() == RecordingState.RUNNING;
        long id = recording.getId();
        synchronized (running) {
            if (isRunning) {
                running.add(id);
            } else {
                running.remove(id);
            }
            OpCall.setObserving(this, !running.isEmpty());
        }
    }

    @Override
    public int observe(OpCall call) {
        OpEvent event = new OpEvent();
        event.begin();
        int status = call.proceed();
        event.end();
        if (event.shouldCommit()) {
            event.op = call.name();
            event.inputs = call.inputs();
            event.outputs = call.outputs();
            event.plan = call.isPlan();
            event.commit();
        }
        return status;
    }

    @Override
    public void observeStep(String name, String inputs, String outputs, long nanos) {
        if (nanos >= SHORTEST_STEP_NANOS) {
            StepEvent event = new StepEvent();
            event.op = name;
            event.inputs = inputs;
            event.outputs = outputs;
            event.time = nanos;
            event.commit();
        }
    }

    private static void emitMemory() {
        MemoryEvent event = new MemoryEvent();
        event.live = NativeMemory.liveBytes();
        event.peak = NativeMemory.peakBytes();
        event.cached = NativeMemory.cachedBytes();
        event.commit();
    }

    @Name("rs.nd4j.Op")
    @Label("Op")
    @Category("nd4j-rust")
    @Threshold("1 ms")
    static final class OpEvent extends Event {
        @Label("Op")
        String op;

        @Label("Inputs")
        String inputs;

        @Label("Outputs")
        String outputs;

        @Label("Plan")
        @Description("The call only asked for the types and shapes of the outputs")
        boolean plan;
    }

    @Name("rs.nd4j.PlanStep")
    @Label("Plan Step")
    @Category("nd4j-rust")
    @StackTrace(false)
    static final class StepEvent extends Event {
        @Label("Op")
        String op;

        @Label("Inputs")
        String inputs;

        @Label("Outputs")
        String outputs;

        @Label("Time")
        @Timespan
        long time;
    }

    @Name("rs.nd4j.NativeMemory")
    @Label("Native Memory")
    @Category("nd4j-rust")
    @Period("1 s")
    @StackTrace(false)
    static final class MemoryEvent extends Event {
        @Label("Live")
        @DataAmount
        long live;

        @Label("Peak")
        @DataAmount
        long peak;

        @Label("Cached")
        @DataAmount
        long cached;
    }
}
