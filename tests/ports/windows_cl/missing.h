/* Calls of kernel32 that Wine 8 exports, but leaves out of its headers. */
__declspec(dllimport) unsigned short GetActiveProcessorGroupCount(void);
__declspec(dllimport) int GetProcessGroupAffinity(void *process, unsigned short *count,
                                                  unsigned short *groups);
