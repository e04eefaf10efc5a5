/* INT, TERM, USR1 and HUP ask a sweep to save itself and stop. A later INT ends the process, as KILL would. */
#ifndef HONE_ENGINE_CLI_TUNE_SIGNALS_H
#define HONE_ENGINE_CLI_TUNE_SIGNALS_H

/* It also ignores PIPE and XFSZ, so that a failed write is an error that can be handled. */
void hone_signals_catch(void);

/* The name of the first that came, such as "SIGTERM"; NULL if none has. */
const char *hone_signal_caught(void);

#endif
