localrules:
    prepare_noises,
    mix_clips,


rule screen_utterances:
    input:
        unpack(inputs_of("utterances")),
    output:
        output_of("utterances"),
    log:
        log_of("utterances"),
    conda:
        "../envs/serflow.yaml"
    threads: threads_of("utterances")
    resources:
        mem_mb=more_on_retry(2000),
        runtime=more_on_retry(60),
        gpu=gpus_of("utterances"),
        slurm_partition=partition_of("utterances"),
    params:
        command=command_of("utterances"),
    shell:
        "{params.command:q} {input.job:q} 2> {log:q}"


use rule screen_utterances as prepare_noises with:
    input:
        unpack(inputs_of("noises")),
    output:
        output_of("noises"),
    log:
        log_of("noises"),
    threads: 1
    resources:
        mem_mb=more_on_retry(2000),
        runtime=more_on_retry(10),
    params:
        command=command_of("noises"),


use rule prepare_noises as mix_clips with:
    input:
        unpack(inputs_of("clips")),
    output:
        output_of("clips"),
    log:
        log_of("clips"),
    params:
        command=command_of("clips"),


use rule screen_utterances as extract_features with:
    input:
        unpack(inputs_of("features")),
    output:
        output_of("features"),
    log:
        log_of("features"),
    threads: 1
    resources:
        mem_mb=more_on_retry(3000),
        runtime=more_on_retry(60),
        gpu=gpus_of("features"),
        slurm_partition=partition_of("features"),
    params:
        command=command_of("features"),
