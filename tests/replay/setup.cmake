opencl_subject(replay_subject replay/subject.cpp)
opencl_subject(diff_subject replay/diff_subject.cpp)
