opencl_subject(live_subject live/subject.cpp)
