localrules:
    save_final_model,
    sync_mlflow,


use rule screen_utterances as search_settings with:
    input:
        unpack(inputs_of("search")),
    output:
        output_of("search"),
    log:
        log_of("search"),
    threads: threads_of("search")
    resources:
        mem_mb=more_on_retry(4000),
        runtime=more_on_retry(2880),
        gpu=gpus_of("search"),
        slurm_partition=partition_of("search"),
    params:
        command=command_of("search"),


use rule screen_utterances as train_model with:
    input:
        unpack(inputs_of("train")),
    output:
        output_of("train"),
    log:
        log_of("train"),
    threads: threads_of("train")
    resources:
        mem_mb=more_on_retry(5000),
        runtime=more_on_retry(720),
        gpu=gpus_of("train"),
        slurm_partition=partition_of("train"),
    params:
        command=command_of("train"),


use rule screen_utterances as evaluate_model with:
    input:
        unpack(inputs_of("evaluate")),
    output:
        output_of("evaluate"),
    log:
        log_of("evaluate"),
    threads: threads_of("evaluate")
    resources:
        mem_mb=more_on_retry(4000),
        runtime=more_on_retry(120),
        gpu=gpus_of("evaluate"),
        slurm_partition=partition_of("evaluate"),
    params:
        command=command_of("evaluate"),


use rule screen_utterances as sync_mlflow with:
    input:
        unpack(inputs_of("mlflow_sync")),
    output:
        output_of("mlflow_sync"),
    log:
        log_of("mlflow_sync"),
    threads: 1
    resources:
        mem_mb=more_on_retry(2000),
        runtime=more_on_retry(60),
    params:
        command=command_of("mlflow_sync"),


use rule screen_utterances as run_light_folds with:
    input:
        unpack(inputs_of("bundle")),
    output:
        output_of("bundle"),
    log:
        log_of("bundle"),
    threads: 1
    resources:
        mem_mb=more_on_retry(4000),
        runtime=more_on_retry(60),
        gpu=gpus_of("bundle"),
        slurm_partition=partition_of("bundle"),
    params:
        command=command_of("bundle"),


use rule screen_utterances as save_final_model with:
    input:
        unpack(inputs_of("final_model")),
    output:
        output_of("final_model"),
    log:
        log_of("final_model"),
    threads: 1
    resources:
        mem_mb=more_on_retry(4000),
        runtime=more_on_retry(20),
    params:
        command=command_of("final_model"),


use rule screen_utterances as explain_model with:
    input:
        unpack(inputs_of("explain")),
    output:
        output_of("explain"),
    log:
        log_of("explain"),
    threads: threads_of("explain")
    resources:
        mem_mb=more_on_retry(4000),
        runtime=more_on_retry(120),
        slurm_partition=partition_of("explain"),
    params:
        command=command_of("explain"),
