/* FMI 2.0 co-simulation around the model above. The types are those of the standard's default platform, so no header
 * is needed. To link several units into one program, define FMI2_FUNCTION_PREFIX for each. */
#include <stdlib.h>
#include <string.h>

#ifndef FMI2_FUNCTION_PREFIX
#define FMI2_FUNCTION_PREFIX
#endif
#if defined _WIN32 || defined __CYGWIN__
#define FMU_VISIBLE __declspec(dllexport)
#elif defined __GNUC__
#define FMU_VISIBLE __attribute__((visibility("default")))
#else
#define FMU_VISIBLE
#endif
#define FMU_PASTE(prefix, name) prefix##name
#define FMU_JOIN(prefix, name) FMU_PASTE(prefix, name)
#define FMU_FUNCTION(type, name) FMU_VISIBLE type FMU_JOIN(FMI2_FUNCTION_PREFIX, name)

enum { FMU_OK = 0, FMU_DISCARD = 2, FMU_ERROR = 3, FMU_CO_SIMULATION = 1 };

/* The leading fields of fmi2CallbackFunctions. */
typedef struct {
    void (*log)(void *environment, const char *instance, int status, const char *category, const char *message, ...);
    void (*unused[3])(void);
    void *environment;
} Callbacks;

/* All that changes, which is what fmi2GetFMUstate copies. */
typedef struct {
    FMU_MODEL(state) model;
    /* The inputs and then the outputs, by their value references. */
    double signals[FMU_SIGNALS];
    /* The samples that the time so far calls for, less those taken. */
    double due;
    int stepped;
} Snapshot;

typedef struct {
    Snapshot now;
    Callbacks callbacks;
    char name[];
} Unit;

static int refuse(Unit *unit, const char *message)
{
    if (unit->callbacks.log) unit->callbacks.log(unit->callbacks.environment, unit->name, FMU_ERROR, "logStatusError", message);
    return FMU_ERROR;
}

static void take_sample(Snapshot *now)
{
    FMU_NUMBER signals[FMU_SIGNALS];
    for (int k = 0; k < FMU_FIRST_OUTPUT; k++) signals[k] = (FMU_NUMBER)now->signals[k];
    FMU_MODEL(step)(&now->model, signals, signals + FMU_FIRST_OUTPUT);
    for (int k = FMU_FIRST_OUTPUT; k < FMU_SIGNALS; k++) now->signals[k] = signals[k];
}

FMU_FUNCTION(const char *, fmi2GetTypesPlatform)(void) { return "default"; }
FMU_FUNCTION(const char *, fmi2GetVersion)(void) { return "2.0"; }

FMU_FUNCTION(int, fmi2Reset)(Unit *unit)
{
    static const double starts[FMU_SIGNALS] = {FMU_STARTS};
    FMU_MODEL(init)(&unit->now.model);
    memcpy(unit->now.signals, starts, sizeof starts);
    unit->now.due = 0;
    unit->now.stepped = 0;
    return FMU_OK;
}

FMU_FUNCTION(Unit *, fmi2Instantiate)(const char *name, int kind, const char *guid, const char *resources, const Callbacks *callbacks, int visible, int logging)
{
    Unit *unit = name ? calloc(1, sizeof(Unit) + strlen(name) + 1) : NULL;
    (void)resources, (void)visible, (void)logging;
    if (!unit) return NULL;
    strcpy(unit->name, name);
    if (callbacks) unit->callbacks = *callbacks;
    if (kind != FMU_CO_SIMULATION || !guid || strcmp(guid, FMU_GUID)) {
        refuse(unit, "this unit is for co-simulation, with the GUID in its own description");
        free(unit);
        return NULL;
    }
    FMU_JOIN(FMI2_FUNCTION_PREFIX, fmi2Reset)(unit);
    return unit;
}

FMU_FUNCTION(void, fmi2FreeInstance)(Unit *unit) { free(unit); }

/* Takes the samples whose times lie in the step, with the inputs held. The outputs are those of the last. */
FMU_FUNCTION(int, fmi2DoStep)(Unit *unit, double time, double step, int no_rollback)
{
    const double samples = step / FMU_SECONDS;
    (void)time, (void)no_rollback;
    if (!(samples >= 0 && samples < 1e15)) return refuse(unit, "a step must be finite and not negative");
    /* A step that was rounded from a whole number of samples must not slip by one in the end. */
    const double whole = (double)(long long)(samples + 0.5);
    unit->now.due += whole > 0 && samples - whole < 1e-3 && whole - samples < 1e-3 ? whole : samples;
    for (; unit->now.due > 1e-6; unit->now.due -= 1) {
        take_sample(&unit->now);
        unit->now.stepped = 1;
    }
    return FMU_OK;
}

FMU_FUNCTION(int, fmi2GetReal)(Unit *unit, const unsigned references[], size_t count, double values[])
{
    /* Before the first step, the outputs are those that it would give. */
    if (!unit->now.stepped) {
        take_sample(&unit->now);
        FMU_MODEL(init)(&unit->now.model);
    }
    for (size_t k = 0; k < count; k++) {
        if (references[k] >= FMU_SIGNALS) return refuse(unit, "no variable has this value reference");
        values[k] = unit->now.signals[references[k]];
    }
    return FMU_OK;
}

FMU_FUNCTION(int, fmi2SetReal)(Unit *unit, const unsigned references[], size_t count, const double values[])
{
    for (size_t k = 0; k < count; k++) {
        if (references[k] >= FMU_FIRST_OUTPUT) return refuse(unit, "no input has this value reference");
        unit->now.signals[references[k]] = values[k];
    }
    return FMU_OK;
}

FMU_FUNCTION(int, fmi2DeSerializeFMUstate)(Unit *unit, const char bytes[], size_t size, Snapshot **snapshot)
{
    if (size != sizeof(Snapshot)) return refuse(unit, "this state is of another unit");
    if (!*snapshot && !(*snapshot = malloc(size))) return refuse(unit, "there is no memory for a copy of the state");
    memcpy(*snapshot, bytes, size);
    return FMU_OK;
}

FMU_FUNCTION(int, fmi2GetFMUstate)(Unit *unit, Snapshot **snapshot)
{
    return FMU_JOIN(FMI2_FUNCTION_PREFIX, fmi2DeSerializeFMUstate)(unit, (const char *)&unit->now, sizeof(Snapshot), snapshot);
}

FMU_FUNCTION(int, fmi2SerializeFMUstate)(Unit *unit, const Snapshot *snapshot, char bytes[], size_t size)
{
    if (size < sizeof(Snapshot)) return refuse(unit, "the buffer is smaller than the state");
    memcpy(bytes, snapshot, sizeof(Snapshot));
    return FMU_OK;
}

/* The rest have little or nothing to do, and leave most of their arguments unused. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
FMU_FUNCTION(int, fmi2SetFMUstate)(Unit *unit, const Snapshot *snapshot) { unit->now = *snapshot; return FMU_OK; }
FMU_FUNCTION(int, fmi2FreeFMUstate)(Unit *unit, Snapshot **snapshot) { free(*snapshot); *snapshot = NULL; return FMU_OK; }
FMU_FUNCTION(int, fmi2SerializedFMUstateSize)(Unit *unit, const Snapshot *snapshot, size_t *size) { *size = sizeof(Snapshot); return FMU_OK; }
FMU_FUNCTION(int, fmi2SetDebugLogging)(Unit *unit, int on, size_t count, const char *const categories[]) { return FMU_OK; }
FMU_FUNCTION(int, fmi2SetupExperiment)(Unit *unit, int has_tolerance, double tolerance, double start, int has_stop, double stop) { return FMU_OK; }
FMU_FUNCTION(int, fmi2EnterInitializationMode)(Unit *unit) { return FMU_OK; }
FMU_FUNCTION(int, fmi2ExitInitializationMode)(Unit *unit) { return FMU_OK; }
FMU_FUNCTION(int, fmi2Terminate)(Unit *unit) { return FMU_OK; }

#define FMU_NO_VARIABLES(name, type) \
    FMU_FUNCTION(int, name)(Unit *unit, const unsigned references[], size_t count, type values[]) \
    { return count ? refuse(unit, "all variables of this unit are real") : FMU_OK; }
FMU_NO_VARIABLES(fmi2GetInteger, int)
FMU_NO_VARIABLES(fmi2GetBoolean, int)
FMU_NO_VARIABLES(fmi2GetString, const char *)
FMU_NO_VARIABLES(fmi2SetInteger, const int)
FMU_NO_VARIABLES(fmi2SetBoolean, const int)
FMU_NO_VARIABLES(fmi2SetString, const char *const)

#define FMU_NO_STATUS(name, type) FMU_FUNCTION(int, name)(Unit *unit, int kind, type *value) { return FMU_DISCARD; }
FMU_NO_STATUS(fmi2GetStatus, int)
FMU_NO_STATUS(fmi2GetRealStatus, double)
FMU_NO_STATUS(fmi2GetIntegerStatus, int)
FMU_NO_STATUS(fmi2GetBooleanStatus, int)
FMU_NO_STATUS(fmi2GetStringStatus, const char *)

#define FMU_UNSUPPORTED(name, ...) FMU_FUNCTION(int, name)(__VA_ARGS__) { return refuse(unit, #name " is not supported"); }
FMU_UNSUPPORTED(fmi2CancelStep, Unit *unit)
FMU_UNSUPPORTED(fmi2SetRealInputDerivatives, Unit *unit, const unsigned references[], size_t count, const int orders[], const double values[])
FMU_UNSUPPORTED(fmi2GetRealOutputDerivatives, Unit *unit, const unsigned references[], size_t count, const int orders[], double values[])
FMU_UNSUPPORTED(fmi2GetDirectionalDerivative, Unit *unit, const unsigned unknowns[], size_t unknown_count, const unsigned knowns[], size_t known_count, const double seeds[], double values[])
